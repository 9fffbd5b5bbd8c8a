"""Ultralytics' solutions without the drawing that they do on every frame, which nobody sees."""

from types import ModuleType


def stand_in(module: ModuleType) -> None:
    annotator = module.solutions.SolutionAnnotator
    annotator.draw_region = annotator.display_analytics = lambda *arguments, **options: None
