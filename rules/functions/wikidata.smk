from dumpmill.wikidata.plan import Plan

with plain_errors():
    WIKIDATA = settings.wikidata and Plan(settings, settings.wikidata)

WIKIDATA_DOWNLOAD = ["<work>/wikidata/download/1of1.json"] if WIKIDATA and WIKIDATA.from_mirrors else []


def wikidata_results(names):
    return [f"<results>/wikidata/{name}" for name in names]


def json_size(wildcards):
    return WIKIDATA.json_bytes


def json_slice_size(wildcards):
    return WIKIDATA.json_bytes / WIKIDATA.slices


def pass_threads(size):
    """Each worker that reads a URL in place holds a connection, and Wikimedia blocks those who hold too many."""
    most = settings.download.connections if WIKIDATA.from_url else math.inf
    return lambda wildcards: min(most, threads_for(size)(wildcards))


def pass_resources(size, passes):
    """A job that streams the dump or reads a URL is a download too, which may bring only 4 MB of JSON a second."""
    if WIKIDATA.from_url or (WIKIDATA.from_mirrors and not WIKIDATA.downloads):
        slow = resources_for(size, mb_per_thread=600, mb_per_second=4 / passes)
        return slow | {"mirror_connections": settings.download.connections}
    return resources_for(size, mb_per_thread=600, mb_per_second=40 / passes)
