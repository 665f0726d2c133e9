"""Fails unless an oracle's JSON has fpchain exact as often as libunwind."""
import json
import sys

with open(sys.argv[1]) as file:
    sites = json.load(file)
exact = {"fpchain": 0, "libunwind": 0}
for site in sites:
    exact[site["walker"]] += site["exact"]
print(exact)
sys.exit(not exact["fpchain"] >= exact["libunwind"] > 1000)
