import ast
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_class_name_has_one_meaning():
    folders = (ROOT / name for name in ("pigsim", "counting", "detector", "edge"))
    files_of = defaultdict(list)
    for file in sorted({file.resolve() for folder in folders for file in folder.rglob("*.py")}):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ClassDef):
                files_of[node.name].append(file.name)
    assert files_of["Gate"] == ["gate.py"]
    assert {name: files for name, files in files_of.items() if len(files) > 1} == {}
