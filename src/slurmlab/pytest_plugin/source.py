"""Slips that only the source of a file of checks shows."""

import ast
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from slurmlab.core.errors import nearest_name
from slurmlab.poller.status import COUNTS_AS
from slurmlab.slurm.records import NODE_FLAGS


@cache
def _parsed(file: Path) -> ast.Module:
    try:
        return ast.parse(file.read_bytes() if file.suffix == ".py" else "")
    except (SyntaxError, ValueError):
        return ast.parse("")  # pytest reports it if it is a file of checks.


@cache
def _scopes(file: Path) -> list[list[ast.FunctionDef]]:
    """Return the functions of the module, and those of each of its classes."""
    owners = (it for it in ast.walk(_parsed(file)) if isinstance(it, ast.Module | ast.ClassDef))
    return [[it for it in owner.body if isinstance(it, ast.FunctionDef)] for owner in owners]


@cache
def names_used(file: Path) -> set[str]:
    return {it.id for it in ast.walk(_parsed(file)) if isinstance(it, ast.Name)}


def holds_checks(file: Path) -> bool:
    return any(it.name.startswith("test") for scope in _scopes(file) for it in scope)


def slip_in(file: Path, name: str) -> str:
    """Return the first slip in the function of this name, or an empty text."""
    for scope in _scopes(file):
        own = [it for it in scope if it.name == name]
        if len(own) > 1:
            return f"{name} is defined twice, so the one in line {own[0].lineno} never runs"
        for statement in own[0].body if own else ():
            for slip in _slips(statement, file):
                return slip
    return ""


def _slips(statement: ast.stmt, file: Path) -> Iterator[str]:
    for node in ast.walk(statement):
        match node:
            # pytest warns of the first only when it has not cached the file.
            case ast.Assert(test=ast.Tuple(elts=[_, *_]) | ast.GeneratorExp()):
                yield f"the assertion in line {node.lineno} is always true. Remove its brackets."
            case ast.BoolOp(op=ast.Or(), values=[ast.Compare(), ast.Constant(value=str())]):
                yield f'`x == "A" or "B"` in line {node.lineno} is always true. Use `x in (...)`.'
            case ast.FunctionDef(name=inner) if inner.startswith("test_"):
                if inner not in names_used(file):
                    yield f"{inner} in line {node.lineno} is indented into it, and never runs"
            case ast.Call(
                func=ast.Attribute(attr="raises"),
                args=[ast.Name(id="Exception" | "BaseException")],
                keywords=[],
            ):
                yield (
                    f"raises(Exception) in line {node.lineno} takes any slip for the error that "
                    "is meant. Give `match=`, or use slurm.refusal() or slurm.ask()."
                )
            case ast.Compare(
                left=ast.Attribute(attr="state"), ops=[ast.NotEq() | ast.NotIn()], comparators=[it]
            ):
                yield from _misspelt_states(it)


def _misspelt_states(node: ast.expr) -> Iterator[str]:
    for it in ast.walk(node):
        word = it.value if isinstance(it, ast.Constant) else None
        is_odd = isinstance(word, str) and word not in COUNTS_AS and word not in NODE_FLAGS
        if is_odd and (nearest := nearest_name(str(word), COUNTS_AS)):
            yield f"in line {node.lineno}, no job's state is {word!r}. Did you mean {nearest}?"
