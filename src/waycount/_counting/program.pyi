from typing import Self, final

from waycount._counting.recurrence import Recurrence

@final
class Program:
    def __new__(cls, recurrence: Recurrence, turn: tuple[bool, bool, bool] = ...) -> Self: ...
