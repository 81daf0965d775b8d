"""Rewrite the generated part of families.md from the classes: ``python docs/write_families.py``."""

import inspect
import math
import re
import textwrap
from collections import defaultdict
from pathlib import Path

import conjugate as cj
import conjugate_families
from conjugate import domains

PAGE = Path(__file__).with_name("families.md")
START, END = "<!-- written by docs/write_families.py from the classes -->", "<!-- end of that -->"
SHIPPED = {
    name: cj.family(name)
    for name in cj.families()
    if name.title().replace("-", "") in conjugate_families.__all__
}


def sections(family):
    """The model, the prose, the parameters and the example of a NumPy-style docstring."""
    head, *rest = re.split(r"\n\n(\w+)\n-+\n", inspect.getdoc(family))
    model, _, prose = head.partition("\n\n")
    titled = dict(zip(rest[::2], rest[1::2], strict=True))
    return model.removesuffix(".").replace("`", ""), prose, titled["Parameters"], titled["Examples"]


def in_line(text):
    """Docstring text as one line of Markdown."""
    return " ".join(text.replace("``", "`").split())


def allowed(domain):
    """A domain in words, with no particular belief in mind."""
    if isinstance(domain, domains.PositiveDefinite):
        return "a symmetric positive-definite matrix"
    if domain is domains.degrees_of_freedom:
        return "a finite number above the dimension less 1"
    if domain is domains.category:
        return "one of the labels, or without labels an index from 0"
    if domain is domains.labels:
        return "distinct names, or `None`"
    words = domain.describe(defaultdict(lambda: math.nan)).replace(" (nan)", "")
    return f"a vector, each element {words}" if domain.axes else words


def default_of(covariate):
    if covariate.default is None:
        return "covariate, required"
    if callable(covariate.default):
        return "covariate, required only to predict or simulate"
    return f"covariate, by default `{covariate.default}`"


def domain_table(family):
    rows = [
        (f"`{it.keyword}`", "known constant" if it.is_constant else "hyperparameter", it.domain)
        for it in family.schema.fields.values()
    ]
    rows.append(("x", "observation", family.observation))
    rows += [(f"`{name}`", default_of(it), it.domain) for name, it in family.covariates.items()]
    return table(["Name", "Role", "Allowed"], [(*row, allowed(domain)) for *row, domain in rows])


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def arguments(family, method):
    """The names that a method takes, with the known constants spelt out."""
    constants = [f"{it.keyword}=" for it in family.schema.constants.values()]
    names = []
    for name, parameter in inspect.signature(method).parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            names += constants
        elif name != "self":
            by_keyword = parameter.kind is parameter.KEYWORD_ONLY or f"{name}=" in constants
            names.append(name + "=" * by_keyword)
    return ", ".join(names)


def calls(family):
    """A line for each optional call that the family supports."""
    predictive = family.closed_form_predictive
    if predictive is cj.ConjugatePair.closed_form_predictive:
        lines = ["- `predictive`: by quadrature."]
    else:
        returned = inspect.get_annotations(predictive, eval_str=True)["return"]
        lines = [f"- `predictive`: {predictive.__doc__ or f'`{returned.__name__}`.'}"]
    for call, hook in [("reference",) * 2, ("from_mean", "with_mean"), ("summary_from",) * 2]:
        if inspect.getattr_static(family, hook) is not vars(cj.ConjugatePair)[hook]:
            method = getattr(family, hook)
            said = f": {in_line(method.__doc__)}" if method.__doc__ else ""
            lines.append(f"- `{call}({arguments(family, method)})`{said}")
    return "\n".join(lines)


def entry(title, family, is_shipped=True):
    model, prose, parameters, example = sections(family)
    meanings = [
        f"- {', '.join(f'`{name}`' for name in names.split(', '))}: {in_line(meaning)}"
        for names, meaning in re.findall(r"^(\S.*)\n((?: .*\n?)+)", parameters, re.MULTILINE)
    ]
    parts = [f"## {title}", f"`{model}`", *map(in_line, prose.split("\n\n")), "\n".join(meanings)]
    if is_shipped:
        shown = ["statistics", "absorb"]
        if issubclass(family, cj.ExponentialFamily):
            shown = ["sufficient", "natural", "log_partition", "log_base"]
        update = "\n\n".join(inspect.getsource(getattr(family, it)) for it in shown)
        parts += [domain_table(family), f"```py\n{textwrap.dedent(update)}```", calls(family)]
    return "\n\n".join(filter(None, [*parts, f"```python\n{example}\n```"]))


def current_page():
    """The page as it should be: its own opening and ending, around what the classes say."""
    index = [
        (f"[{it.__name__}](#{it.__name__.lower()})", f"`{name}`", f"`{sections(it)[0]}`")
        for name, it in SHIPPED.items()
    ]
    parts = [table(["Family", "Registry name", "Model"], index)]
    parts += [entry(it.__name__, it) for it in SHIPPED.values()]
    parts += [entry(it.__name__, it, is_shipped=False) for it in (cj.Mixture, cj.Hurdle)]
    opening, _, rest = PAGE.read_text("utf-8").partition(START)
    return "\n\n".join([opening + START, *parts, END + rest.partition(END)[2]])


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
