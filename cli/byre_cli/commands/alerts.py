"""`byre test-alert` and `byre webhook-secret`."""

import typer

from byre_cli.commands.site import ConfigOption, DataDirOption, open_site
from byre_shared.errors import InputError

app = typer.Typer()


@app.command("webhook-secret")
def webhook_secret(data_dir: DataDirOption = None, config: ConfigOption = None) -> None:
    """Print the secret that signs webhooks which have none of their own."""
    with open_site(data_dir, config) as site:
        print(site.database.keys["webhooks"])


@app.command("test-alert")
def send_test_alert(data_dir: DataDirOption = None, config: ConfigOption = None) -> None:
    """Send a test to each recipient now."""
    from byre_notify.alerts.sending import try_recipients

    with open_site(data_dir, config, make=True) as site:
        outcomes = try_recipients(site)
    if not outcomes:
        config = site.settings.config_path
        raise InputError(f"{config} has no alerts.recipients; add one in the web app")
    for name, outcome in outcomes.items():
        print(f"{name}: {'' if outcome.ok else 'FAILED: '}{outcome.text}")
    if not all(outcome.ok for outcome in outcomes.values()):
        raise typer.Exit(1)
