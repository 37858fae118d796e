from dumpmill.webarchives.order import RECORDS
from dumpmill.webarchives.plan import plan_collections, result_names

with plain_errors():
    COLLECTIONS = plan_collections(settings)


def for_collection(pick):
    """An input, parameter or resource that is picked from the plan of the job's collection."""
    return lambda wildcards: pick(COLLECTIONS[wildcards.collection])


def profile_manifests(wildcards):
    folder = f"<work>/webarchives/{wildcards.collection}/profile"
    return [f"{folder}/{name}.json" for name in slice_names(settings.slices)]


def collection_results(collection):
    return [f"<results>/webarchives/{collection}/{name}" for name in result_names(settings)]


def collection_outputs():
    return [directory(name) if Path(name).name == RECORDS else name for name in collection_results("{collection}")]


archive_size = for_collection(lambda plan: plan.expected_bytes / settings.slices)
