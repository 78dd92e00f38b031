from waycount._recurrence import Recurrence

class Program:
    def __init__(self, recurrence: Recurrence) -> None: ...
