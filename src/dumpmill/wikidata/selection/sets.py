"""The sets of ids that the passes leave for the scan, and the subsets that are made from them."""

from dataclasses import dataclass

from dumpmill.wikidata.order import Order, Scope
from dumpmill.wikidata.selection.expression import closures_of
from dumpmill.wikidata.selection.id_files import read_ids
from dumpmill.wikidata.selection.ids import IdSet
from dumpmill.wikidata.selection.matching import Matcher
from dumpmill.wikidata.selection.subset import Selection


@dataclass(frozen=True)
class Sets:
    order: Order
    folder: str

    def closure(self, number: int) -> str:
        return f"{self.folder}/closure-{number}.ids"

    def members(self, scope: Scope) -> str:
        return f"{self.folder}/{scope.part('', 'members.ids')}"

    def referenced(self, scope: Scope) -> str:
        return f"{self.folder}/{scope.part('', 'referenced.ids')}"

    def matcher(self, scope: Scope, within: IdSet | None = None) -> Matcher:
        subset, expression, all_closures = scope.subset, scope.expression, self.order.closures
        assert subset
        closures = {
            closure: IdSet.load(self.closure(all_closures.index((closure, subset.ranks))))
            for closure in closures_of(expression)
        }
        if within is None and subset.ids:
            within = read_ids(subset.ids)
        return Matcher(expression, subset.ranks, closures, within)

    def selection(self, scope: Scope, referenced: bool = True) -> Selection:
        assert scope.subset
        selection = Selection(
            scope.subset, self.matcher(scope, IdSet.load(self.members(scope)) if scope.is_preview else None)
        )
        if referenced and scope.depth:
            selection.referenced = IdSet.load(self.referenced(scope))
        return selection
