"""Make a parcel of a value, without the caches that a model fills as it answers."""

import io
import pickle
from typing import Any

from whyrec.cluster.parcels import Parcel
from whyrec.errors import ClusterError
from whyrec.runtime.contents import contents, is_record


class _Packer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if is_record(value) and hasattr(value, "__dict__") and not hasattr(value, "__setstate__"):
            return object.__new__, (type(value),), contents(value)
        return NotImplemented


def pack(value: object) -> Parcel:
    outline, arrays = io.BytesIO(), list[bytes]()
    try:
        _Packer(outline, 5, buffer_callback=lambda array: arrays.append(array.raw().tobytes())).dump(value)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise ClusterError(f"This work cannot be sent to a cluster: {error}. Run it without one.") from None
    return Parcel(outline.getvalue(), arrays)
