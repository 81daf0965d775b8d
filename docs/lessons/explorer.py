import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Explorer")

with app.setup:
    import html

    import marimo as mo
    import matplotlib.pyplot as plt

    import conjugate as cj
    from conjugate.teaching.explorer import survey

    plt.rcParams["figure.figsize"] = (7, 3.6)


@app.cell(hide_code=True)
def _():
    mo.md(r"""
    # Explorer

    Choose a family, set its prior, and type some data. The picture and the working follow.
    """)


@app.cell
def _():
    explorers, left_out = survey()
    chosen = mo.ui.dropdown(
        list(explorers),
        value=next(iter(explorers)),
        allow_select_none=False,
        label="family",
    )
    typed = {}  # what the reader typed, which outlives the choice of a family
    return chosen, explorers, left_out, typed


@app.cell
def _(chosen, explorers, typed):
    explorer = explorers[chosen.value]
    sliders = mo.ui.dictionary(
        {
            name: mo.ui.slider(
                steps=list(it.steps),
                value=it.start,
                show_value=True,
                debounce=True,
            )
            for name, it in explorer.sliders.items()
        }
    )

    def _kept(name, start):
        return {
            "value": typed.get(name, start),
            "on_change": lambda text: typed.update({name: text}),
            "debounce": 400,
            "full_width": True,
        }

    data = mo.ui.text_area(rows=3, **_kept("data", explorer.example()))
    boxes = mo.ui.dictionary(
        {
            name: mo.ui.text(placeholder="default", **_kept(name, text))
            for name, text in explorer.boxes.items()
        }
    )

    def _column(title, *parts):
        # Two columns where there is room, and one under the other on a phone.
        stack = mo.vstack([mo.md(f"**{title}**"), *parts])
        return stack.style({"min-width": "min(19rem, 80vw)"})

    def _named(controls):
        return [
            mo.hstack([mo.plain_text(name), it], align="center", wrap=True)
            for name, it in controls.items()
        ]

    _data = [data, mo.md(explorer.hint), *_named(boxes)]
    if explorer.boxes:
        _data.append(mo.md("One number for all the data, or one for each."))
    _columns = [
        _column("Prior and known constants", *_named(sliders)),
        _column("Data", *_data),
    ]
    _model = (explorer.family.__doc__ or "").strip().partition("\n")[0]
    mo.vstack(
        [
            chosen,
            mo.Html(f"<p>{html.escape(_model)}</p>"),
            mo.hstack(
                _columns, widths="equal", gap=2, align="start", wrap=True
            ),
        ]
    )
    return boxes, data, explorer, sliders


@app.cell
def _(boxes, data, explorer, sliders):
    try:
        case = explorer.read(sliders.value, data.value, boxes.value)
        _pictures = [
            cj.plot_update(case.prior, case.data, on=path, **case.covariates)
            for path, _ in case.posterior.parameter.marginals()
        ]
        _working = cj.explain(case.prior, case.data, **case.covariates)
        _steps = mo.md(_working.markdown).style({"overflow-x": "auto"})
        view = mo.vstack([*_pictures, _steps])
    except cj.ConjugateError as _error:
        view = mo.callout(
            str(_error), "warn"
        )  # it quotes what was typed, so it is not Markdown
    view


@app.cell
def _(left_out):
    _reasons = "\n".join(
        f"{name}: {reason}" for name, reason in left_out.items()
    )
    mo.accordion(
        {"Families that are not listed, and why": mo.plain_text(_reasons)}
    )


if __name__ == "__main__":
    app.run()
