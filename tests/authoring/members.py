"""The public members of a class, with the docstrings that the source gives them."""

import ast
import copy
import functools
import inspect
import itertools
import textwrap


@functools.cache
def own_members(cls):
    """For each public member that the class itself defines: how it is written, and its docstring or ""."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    members, bodies = {}, [definition.body]
    for body in bodies:
        for statement, following in itertools.pairwise([*body, None]):
            if isinstance(statement, ast.FunctionDef):
                bodies += [statement.body] * (statement.name == "__init__")
                members[statement.name] = _written(statement), ast.get_docstring(statement) or ""
            for name in _assigned(statement, in_class=body is definition.body):
                is_text = isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant)
                text = inspect.cleandoc(following.value.value) if is_text else members.get(name, ("", ""))[1]
                members[name] = name, text
    return {name: member for name, member in members.items() if not name.startswith("_")}


def _written(function):
    decorators = {getattr(decorator, "id", None) for decorator in function.decorator_list}
    if decorators & {"property", "lazy", "cached_property"}:
        return function.name
    arguments = copy.deepcopy(function.args)
    arguments.args = [argument for argument in arguments.args if argument.arg not in ("self", "cls")]
    for argument in arguments.args + arguments.kwonlyargs:
        argument.annotation = None
    return f"{function.name}({ast.unparse(arguments)})"


def _assigned(statement, in_class):
    targets = getattr(
        statement, "targets", [statement.target] if isinstance(statement, ast.AnnAssign) else []
    )
    for target in (one for each in targets for one in getattr(each, "elts", [each])):
        if in_class and isinstance(target, ast.Name):
            yield target.id
        elif isinstance(target, ast.Attribute) and getattr(target.value, "id", None) == "self":
            yield target.attr
