"""Evaluations as text. Tables are aligned Markdown, which reads well in a terminal, a file and a page."""

import json
from collections.abc import Sequence

from qos.evaluation.measures import MEASURES, Measures
from qos.evaluation.scores import Evaluation, ranked

JSON_VERSION = 1
_HEADINGS = ("Recall", "Spec.", "FPR", "FNR", "PWC", "Prec.", "F")


def figure(value: float | None, decimals: int = 4) -> str:
    return "-" if value is None else f"{value:.{decimals}f}"


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left and the others right."""
    cells = [[cell.replace("|", r"\|") for cell in row] for row in (headings, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)] for row in cells)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_json(evaluations: Sequence[Evaluation]) -> str:
    places = {id(each): place for place, each in enumerate(ranked(evaluations), 1)}
    results = [each.as_dict() | {"rank": places[id(each)]} for each in evaluations]
    return json.dumps({"version": JSON_VERSION, "results": results}, indent=2)


def as_tables(evaluations: Sequence[Evaluation]) -> str:
    parts = [f"{evaluation.name}\n\n{_details(evaluation)}" for evaluation in evaluations]
    if len(evaluations) > 1:
        places = enumerate(ranked(evaluations), 1)
        rows = [[each.name, str(place), *_figures(each.overall)] for place, each in places]
        parts.append(f"Overall, the best first\n\n{table(['Configuration', 'Rank', *_HEADINGS], rows)}")
    return "\n\n".join(parts)


def _figures(measures: Measures) -> list[str]:
    return [figure(measures[name], 3 if name == "pwc" else 4) for name in MEASURES]


def _details(evaluation: Evaluation) -> str:
    def summary(name: str, measures: Measures) -> list[str]:
        return [name, *_figures(measures), "", "", ""]

    rows, categories = [], evaluation.categories
    for category, measures in categories.items():
        if len(categories) > 1:
            rows.append(summary(category, measures))
        for score in evaluation.scenes:
            if score.category == category:
                name = f"  {score.scene}" if len(categories) > 1 else score.scene
                facts = (score.counts.frames, score.convergent_frame, score.fps)
                rows.append([name, *_figures(score.measures), *(figure(fact, 0) for fact in facts)])
    if len(categories) > 1:
        rows.append(summary("Mean of scenes", evaluation.scene_mean))
    if len(evaluation.scenes) > 1:
        rows.append(summary("Overall", evaluation.overall))
    text = table(["Scene", *_HEADINGS, "Frames", "cf", "fps"], rows)
    if early := [f"{score.scene} {score.warming_up}" for score in evaluation.scenes if score.warming_up]:
        text += f"\n\nLabelled frames that fell in the warm-up: {', '.join(early)}."
    return text
