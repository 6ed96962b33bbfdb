import attrs
import numpy as np

from dtcore.plugin import Component, Context, DataError, Routing, Splits, hookimpl


@attrs.frozen
class Refuse(Component):
    """A missing value is an error, in training and at prediction, as in the first ID3 (Quinlan 1979).

    Choose it where a gap can only be a fault in the data.
    """

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        for name, count in context.dataset.table.missing_counts().items():
            if count:
                raise DataError(
                    f"The column {name!r} has missing values ({count:,}), which this recipe refuses. "
                    "Fill them in, or choose another policy, such as missing='fractional'."
                )

    @hookimpl
    def dtcore_route_missing(self, splits: Splits) -> Routing:
        return Routing(np.zeros(len(splits.branch_weight)))
