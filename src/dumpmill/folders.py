"""Where a run keeps what."""

from dumpmill import storage


class Folders:
    """Of the configuration, and of what a job is told of it."""

    results: str
    work: str

    @property
    def state(self) -> str:
        """A hidden folder that says how the results were made, and so has to outlive `work`."""
        return f"{self.results}/.dumpmill"

    @property
    def local_work(self) -> str:
        """Where manifests and logs go, since Snakemake can watch only local files."""
        return f"{self.state}/work" if storage.is_url(self.work) else self.work

    @property
    def shared_folder(self) -> str:
        """Where the jobs of a run leave word for each other."""
        return f"{self.local_work}/run"

    @property
    def stores(self) -> str:
        """Where RDF is kept loaded for SPARQL."""
        return f"{self.local_work}/stores"
