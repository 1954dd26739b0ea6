"""Redact with Presidio's defaults each file that is named on standard input, and print the processor time of each.

It imports nothing of ours, so that it can run in an environment of its own.
"""

import csv
import sys
import time
from pathlib import Path

import tldextract
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
from presidio_anonymizer import BatchAnonymizerEngine

_BATCH_SIZE = 64


def main() -> None:
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)  # By default it downloads a list.
    analyzer, anonymizer = BatchAnalyzerEngine(AnalyzerEngine()), BatchAnonymizerEngine()
    for line in sys.stdin:
        path = Path(line.rstrip("\n"))
        start = time.process_time()
        if path.suffix == ".csv":
            with path.open(encoding="utf-8", newline="") as file:
                columns = {heading: cells for heading, *cells in zip(*csv.reader(file), strict=True)}
        else:
            columns = {"text": path.read_text("utf-8").split("\n\n")}
        anonymizer.anonymize_dict(analyzer.analyze_dict(columns, "en", batch_size=_BATCH_SIZE))
        print(time.process_time() - start, flush=True)


if __name__ == "__main__":
    main()
