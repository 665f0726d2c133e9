"""Runs fpchain check for the scripts beside this one."""
import json
import subprocess
import sys


def check(*arguments):
    """Returns the report's files, by path."""
    run = subprocess.run(["fpchain", "check", "--json", *map(str, arguments)],
                         stdout=subprocess.PIPE)
    if run.returncode not in (0, 1):
        sys.exit(f"fpchain check ended with status {run.returncode}")
    return {file["path"]: file for file in json.loads(run.stdout)["files"]}


def functions_of(path, *options):
    return check(*options, path)[str(path)]["functions"]


def function_at(functions, address):
    return next((f for f in functions if 0 <= address - f["address"] < f["size"]), None)


def describe(function):
    findings = [f"{f['problem']} at {f['address']:#x} ({f['instruction']})"
                for f in function["findings"]]
    return " ".join([function["name"] or hex(function["address"]), function["verdict"], *findings])
