import gc
import sys

from job import running

from dumpmill.report.page import write_report

if __name__ == "__main__":
    # The job is mostly pandas' import, which takes a third less without these.
    gc.disable()
    sys.modules.setdefault("pyarrow", None)
    with running(snakemake):
        write_report(snakemake.params.order)
