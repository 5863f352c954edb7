from .filters import Filters as Filters
from .home import Home as Home
