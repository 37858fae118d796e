from dumpmill.engine import StepPlan
from dumpmill.wikipedia.sources.places import date_record, date_request

# Each job that talks to the mirrors holds some of these, on whichever node it runs.
workflow.register_resource("mirror_connections", settings.download.connections)

# A download mostly waits, so on one machine it runs beside jobs that take every core.
DOWNLOAD_THREADS = int(SUBMITS_JOBS or workflow.remote_exec)

FROM_MIRRORS = {code: plan for code, plan in LANGUAGES.items() if plan.inputs.from_mirrors}
DATE = [date_record(settings)] if FROM_MIRRORS else []
DATE_REQUEST = date_request(settings)
COPIES = {copy.key: copy for plan in LANGUAGES.values() for copy in plan.copies}

download_size = as_arrived(lambda plan: plan.download_bytes)
connections_share = for_language(lambda plan: plan.connections)


def plain_step(title, slices=1):
    """For a job that keeps no parts."""
    return StepPlan(title, f"{settings.local_work}/downloads", "none", slices)


def download_resources(size, connections):
    """Time enough for half a megabyte a second. A job that runs out of it resumes."""
    return {
        "mem_mb": 1000,
        "runtime": lambda wildcards, attempt: min(NODE.minutes, attempt * (10 + int(size(wildcards) / 30e6))),
        "mirror_connections": connections,
    }


def reads_mirror(plan):
    """Each worker of such a split has a connection of its own."""
    return any(map(settings.download.is_on_mirror, plan.inputs.urls_in_place))


def split_threads(wildcards):
    capped = reads_mirror(LANGUAGES[wildcards.language])
    return min(CORES, settings.download.connections) if capped else threads_for(split_size)(wildcards)


def split_resources():
    """A split that reads from the network is a download too."""
    local = resources_for(split_size)
    download = download_resources(download_size, connections_share)

    def minutes(wildcards, threads, attempt):
        inputs = LANGUAGES[wildcards.language].inputs
        waiting = download["runtime"](wildcards, attempt) if inputs.streams or inputs.urls_in_place else 0
        return max(local["runtime"](wildcards, threads, attempt), waiting)

    def connections(plan):
        return settings.download.connections if reads_mirror(plan) else plan.connections if plan.inputs.streams else 0

    engine = for_language(lambda plan: "local" if reads_mirror(plan) else ENGINE)
    return local | {"runtime": minutes, "mirror_connections": for_language(connections), "engine": engine}


def dump_downloads(plan):
    """The manifests of all that `split` needs from the network."""
    files = [copy.manifest for copy in plan.inputs.copies_for_split]
    if plan.inputs.from_mirrors:
        files.append(f"<work>/wikipedia/{plan.code}/listing/1of1.json")
        files += [] if plan.inputs.streams else manifests("downloads", plan)
    return files


def page_props_download(plan):
    return [f"<work>/wikipedia/{plan.code}/downloads/page_props/1of1.json"] if plan.downloads_page_props else []


def copy_manifests(plan):
    return [copy.manifest for copy in plan.copies]
