from byre_cli.main import main

main()
