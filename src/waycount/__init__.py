"""Exact, fast route counts on grids and roads, where the allowed move depends on your heading."""

from waycount._backend import backend, backends
from waycount._batch import count_many
from waycount._counting import city_routes, count, count_table, log_count, pipe_routes
from waycount._errors import GridError, RulesError, TooLargeError
from waycount._presets import CITY, DELANNOY, EIGHT_WAY, FOUR_WAY, PIPE
from waycount._rules import Move, Rules
from waycount._sparse import count_sparse

__version__ = "0.1.0"
