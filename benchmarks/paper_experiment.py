"""The paper's Tables 1 to 5, measured, beside its own figures, as Markdown.

python benchmarks/paper_experiment.py CDNET [SBI] > tables.md

Both folders hold scenes in CDnet's layout; CDNET may be all of CDnet 2014 or any part of it.
"""

import json
import sys
from pathlib import Path
from typing import Any

import bench
from bench import print_section

from qos.cli.messages import log_to_stderr
from qos.errors import QosError
from qos.evaluation.evaluate import evaluate
from qos.evaluation.report import figure, table
from qos.evaluation.scenes import Scene, find_scenes
from qos.evaluation.scores import Evaluation
from qos.settings.load import with_changes
from qos.settings.schema import Settings

METHODS = {"kde": "KDE", "vibe": "ViBe", "pbas": "PBAS", "subsense": "SuBSENSE"}
SCENARIOS: dict[str, dict[str, Any]] = {
    "basic": {"mode": "none"},
    "bi-variance only": {"mode": "paper", "noiv_passes": 0},
    **{f"NoIV-1 × {times}": {"mode": "paper", "noiv_passes": times} for times in (1, 2, 4, 7)},
}
MEASURES = {"recall": "Recall", "precision": "Precision", "f_measure": "F"}
CONVERGENCE = "Table 5"

# The paper's recall, precision and F-measure on all of CDnet 2014, in the order of SCENARIOS.
PAPER = {
    "kde": [
        (0.677320, 0.460483, 0.489317),
        (0.702139, 0.457460, 0.475546),
        (0.734267, 0.500651, 0.525397),
        (0.744162, 0.514061, 0.536388),
        (0.750847, 0.582704, 0.586779),
        (0.749623, 0.521745, 0.542624),
    ],
    "vibe": [
        (0.536554, 0.518769, 0.442704),
        (0.536887, 0.602184, 0.499898),
        (0.540093, 0.602429, 0.501373),
        (0.550113, 0.614631, 0.510812),
        (0.581746, 0.633618, 0.533265),
        (0.563545, 0.621112, 0.518979),
    ],
    "pbas": [
        (0.703802, 0.538357, 0.556289),
        (0.712157, 0.577949, 0.579673),
        (0.718419, 0.614902, 0.607733),
        (0.724719, 0.624375, 0.614255),
        (0.738673, 0.635568, 0.625628),
        (0.732899, 0.630746, 0.620714),
    ],
    "subsense": [
        (0.706819, 0.742927, 0.681875),
        (0.709695, 0.762506, 0.693169),
        (0.717996, 0.774682, 0.699669),
        (0.730749, 0.777897, 0.706701),
        (0.823209, 0.783015, 0.767367),
        (0.738729, 0.780936, 0.712979),
    ],
}
# The paper's Table 5. It misspells bridgeEntry, and busyBoulevard is found under both spellings.
PAPER_CONVERGENCE = {
    "blizzard": 38, "skating": 125, "snowFall": 66, "wetSnow": 139,
    "highway": 64, "office": 60, "pedestrians": 58, "PETS2006": 51,
    "badminton": 116, "boulevard": 92, "sidewalk": 88, "traffic": 96,
    "boats": 237, "canoe": 32, "fall": 87, "fountain01": 67, "fountain02": 124, "overpass": 141,
    "abandonedBox": 154, "parking": 76, "sofa": 62, "streetLight": 38, "tramstop": 172, "winterDriveway": 132,
    "port_0_17fps": 233, "tramCrossroad_1fps": 89, "tunnelExit_0_35fps": 238, "turnpike_0_5fps": 118,
    "bridgeEntry": 218, "busyBoulvard": 163, "busyBoulevard": 163, "fluidHighway": 43,
    "streetCornerAtNight": 152, "tramStation": 116, "winterStreet": 214,
    "continuousPan": 60, "intermittentPan": 195, "twoPositionPTZCam": 79, "zoomInZoomOut": 59,
    "backdoor": 48, "bungalows": 37, "busStation": 166, "copyMachine": 85, "cubicle": 128,
    "peopleInShade": 80,
    "corridor": 44, "diningRoom": 47, "lakeSide": 42, "library": 40, "park": 104,
    "turbulence0": 373, "turbulence1": 380, "turbulence2": 149, "turbulence3": 338,
}  # fmt: skip

Results = dict[str, Evaluation]


def configure(method: str, warmup: dict[str, Any]) -> Settings:
    as_published = {"scene.follow": "never", "pbas.radius_scale": 5, "pbas.period_down": 0.05}
    return with_changes(None, {"method": method, "warmup": warmup} | as_published)


def grid(methods: list[str], warmup: dict[str, Any]) -> dict[str, Settings]:
    return {f"{m}, {name}": configure(m, warmup | keys) for m in methods for name, keys in SCENARIOS.items()}


def run_cdnet(scenes: list[Scene], methods: list[str]) -> Results:
    """Without look-ahead, and with each warm-up confined to the frames before the scored ones."""
    if unfit := [scene.name for scene in scenes if scene.scored[0] <= 1]:
        raise QosError(f"no frames come before the scored ones in {', '.join(unfit)}; is this CDnet?")
    results: Results = {}
    for index, scene in enumerate(scenes, 1):
        print(f"CDnet scene {index} of {len(scenes)}", file=sys.stderr)
        lead_in = scene.scored[0] - 1
        longest = min(Settings().warmup.max_frames, lead_in)
        configurations = grid(methods, {"lookahead": False, "max_frames": longest})
        # The method has no bearing on cf, so the cheapest one carries this warm-up.
        whole_lead_in = {"mode": "paper", "lookahead": False, "quorum": 1, "max_frames": lead_in}
        configurations[CONVERGENCE] = configure("vibe", whole_lead_in)
        for evaluation in evaluate([scene], configurations):
            if evaluation.scenes[0].warming_up:
                raise QosError(f"{evaluation.name} was still warming up in the scored frames of {scene.name}")
            results.setdefault(evaluation.name, Evaluation(evaluation.name, None)).scenes += evaluation.scenes
    return results


def run_sbi(scenes: list[Scene], methods: list[str]) -> Results:
    return {
        evaluation.name: evaluation for evaluation in evaluate(scenes, grid(methods, {"lookahead": True}))
    }


def gain(column: tuple[float | None, ...]) -> str:
    """The paper's "ratio": the best row with NoIV-1, over basic."""
    basic, _, *with_noiv = column
    return f"{max(value or 0 for value in with_noiv) / basic - 1:+.2%}" if basic else "-"


def method_table(results: Results, method: str, beside_paper: bool) -> str:
    rows = [[results[f"{method}, {name}"].overall[measure] for measure in MEASURES] for name in SCENARIOS]
    headings = ["Scenario", *MEASURES.values()]
    if beside_paper:
        rows = [[*ours, *theirs] for ours, theirs in zip(rows, PAPER[method], strict=True)]
        headings += [f"Paper: {heading}" for heading in MEASURES.values()]
    body = [[name, *map(figure, row)] for name, row in zip(SCENARIOS, rows, strict=True)]
    return table(headings, [*body, ["best NoIV-1 over basic", *map(gain, zip(*rows, strict=True))]])


def scene_table(results: Results, method: str) -> str:
    by_scene = zip(*(results[f"{method}, {name}"].scenes for name in SCENARIOS), strict=True)
    rows = [[scores[0].scene, *(figure(s.measures["f_measure"], 3) for s in scores)] for scores in by_scene]
    return table(["F by scene", *SCENARIOS], rows)


def print_cdnet(results: Results, methods: list[str]) -> None:
    scores = results[CONVERGENCE].scenes
    print_section(
        "## CDnet",
        f"Scenes: {len(scores)}; the paper used all 53. Figures are means of the categories' means. "
        "No look-ahead; every warm-up ends before the first scored frame.",
    )
    for method in methods:
        title = f"### Table {list(METHODS).index(method) + 1}: {METHODS[method]}"
        print_section(title, method_table(results, method, beside_paper=True), scene_table(results, method))
    rows = [
        [s.scene, figure(s.convergent_frame, 0), figure(PAPER_CONVERGENCE.get(s.scene), 0)] for s in scores
    ]
    print_section(
        "### Table 5: convergent frames",
        "The median cf over all frames before the scored ones, with `quorum: 1` and NoIV-1 four times.",
        table(["Scene", "Here", "Paper"], rows),
    )


def print_sbi(results: Results, methods: list[str]) -> None:
    print_section(
        "## SBI",
        "These clips are scored from their first frame, so this grid uses look-ahead: each clip is read for "
        "the warm-up and then again from its start. The paper has no figures for them.",
    )
    for method in methods:
        tables = method_table(results, method, beside_paper=False), scene_table(results, method)
        print_section(f"### {METHODS[method]}", *tables)


def main() -> None:
    parser = bench.parser(__doc__)
    parser.add_argument("cdnet", type=Path)
    parser.add_argument("sbi", type=Path, nargs="?")
    parser.add_argument("-m", "--method", action="append", choices=METHODS, help="default: all four")
    parser.add_argument("--json", type=Path, help="also write every count to this file")
    arguments = parser.parse_args()
    methods = arguments.method or list(METHODS)

    cdnet, sbi = find_scenes(arguments.cdnet), arguments.sbi and find_scenes(arguments.sbi)
    results = {"cdnet": run_cdnet(cdnet, methods)}
    print_cdnet(results["cdnet"], methods)
    if sbi:
        results["sbi"] = run_sbi(sbi, methods)
        print_sbi(results["sbi"], methods)
    if arguments.json:
        counts = {name: [e.as_dict() for e in found.values()] for name, found in results.items()}
        arguments.json.write_text(json.dumps(counts, indent=2))


if __name__ == "__main__":
    try:
        with log_to_stderr():
            main()
    except QosError as error:
        sys.exit(f"Error: {error}")
