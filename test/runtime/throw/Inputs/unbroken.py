"""Fails if an oracle's JSON has a broken plain walk anywhere, libraries included."""
import json
import sys

with open(sys.argv[1]) as file:
    sites = [site for site in json.load(file) if site["walker"] == "plain"]
broken = [site for site in sites if site["broken"]]
print(*broken, sep="\n")
sys.exit(bool(broken) or not any(site["function"] == "__fpchain_land" for site in sites))
