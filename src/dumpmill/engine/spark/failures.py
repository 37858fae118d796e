"""Says in one sentence what a Java trace from Spark means."""

import re
import sys

_PYTHON = f"Python 3.{sys.version_info.minor}"
_SENTENCES = {
    r"Python in worker has different version:? \(?(\d+)[.,] ?(\d+)": (
        f"The Spark workers run Python {{0}}.{{1}} and this job {_PYTHON}; "
        f"name a {_PYTHON} that they have in spark.conf's spark.pyspark.python."
    ),
    r'Cannot run program "(.+?)"': (
        f"A Spark worker has no {{0}}; set spark.ship_environment, or name a {_PYTHON} that it has "
        "in spark.conf's spark.pyspark.python."
    ),
    r"ModuleNotFoundError: No module named '(\w+)": (
        "A Spark worker lacks the Python library {0}; set spark.ship_environment to send it those of this job."
    ),
    r"No space left on device": "A disk of Spark's is full; free some space, or set spark.local.dir in spark.conf.",
    r"OutOfMemoryError": "Spark ran out of memory; raise spark.executor.memory or spark.driver.memory in spark.conf.",
    r"InvalidClassException|All masters are unresponsive|stopped SparkContext|MetricsSystem that is running": (
        "The Spark master at {master} did not take the application; "
        "check that it is up and that SPARK_HOME holds the version of Spark that it runs."
    ),
    r"Python worker exited unexpectedly|ExecutorLostFailure": (
        "A Spark worker died at each try of one task, most likely for lack of memory; finished shards are kept."
    ),
    r"JAVA_GATEWAY_EXITED": "Spark could not be started for {master}; the log holds what it said.",
    r"driver's JVM has ended|An error occurred while calling \S+$|Connection refused$": (
        "Spark's driver was killed, most likely for lack of memory; finished shards are kept."
    ),
}


def explain(trace: str, master: str) -> str:
    for pattern, sentence in _SENTENCES.items():
        if found := re.search(pattern, trace):
            return sentence.format(*found.groups(), master=master)
    # The innermost cause: the last of Python's, else the last of Java's, else Spark's own first line.
    causes = re.findall(r"^\w+Error: (.+)", trace, re.M) or re.findall(r"^(?:Caused by)?: [\w.$]+: (.+)", trace, re.M)
    cause = causes[-1] if causes else trace.strip().partition("\n")[0]
    return f"Spark failed: {cause[:300].rstrip('.; ')}."
