# Runs every job's shards and queries on Spark: on spark.master, or on the job's own cores without one.
cores: all
default-resources:
  engine: spark
