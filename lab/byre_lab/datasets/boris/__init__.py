"""The tabular and aggregated exports of BORIS, the program in which researchers code behaviour."""
