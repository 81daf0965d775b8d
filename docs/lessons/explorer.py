import marimo

__generated_with = "0.26.1"
app = marimo.App(app_title="Explorer")

with app.setup:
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
    return chosen, explorers, left_out


@app.cell
def _(chosen, explorers):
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
    data = mo.ui.text_area(
        explorer.example(), rows=3, debounce=400, full_width=True
    )
    boxes = mo.ui.dictionary(
        {
            name: mo.ui.text(text, placeholder="default", debounce=400)
            for name, text in explorer.boxes.items()
        }
    )

    def _row(name, control):
        return mo.hstack([mo.plain_text(name), control], align="center", gap=1)

    _prior = [
        mo.md("**Prior and known constants**"),
        *(_row(*it) for it in sliders.items()),
    ]
    _data = [mo.md("**Data**, between commas or spaces"), data]
    if explorer.boxes:
        _data += [_row(*it) for it in boxes.items()]
        _data.append(mo.md("One number for all the data, or one for each."))
    mo.vstack(
        [
            chosen,
            mo.plain_text(
                (explorer.family.__doc__ or "").strip().partition("\n")[0]
            ),
            mo.hstack(
                [mo.vstack(_prior), mo.vstack(_data)],
                widths="equal",
                gap=2,
                align="start",
            ),
        ]
    )
    return boxes, data, explorer, sliders


@app.cell
def _(boxes, data, explorer, sliders):
    try:
        case = explorer.read(sliders.value, data.value, boxes.value)
        _picture = cj.plot_update(case.prior, case.data, **case.covariates)
        _working = cj.explain(case.prior, case.data, **case.covariates)
        view = mo.vstack([_picture, mo.md(_working.markdown)])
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
