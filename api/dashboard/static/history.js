// The chart of a history. Its zoom and its two picked points are kept in the URL, by result.
{
  const data = JSON.parse(document.getElementById("points").textContent);
  const box = document.getElementById("chart");
  const readout = document.getElementById("readout");
  const hint = readout.textContent;
  const last = data.times.length - 1;
  // As in the style sheet, where the legend gets them from.
  const DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3], [4, 4], [12, 4], [1, 4], [6, 2, 1, 2]];

  const query = new URLSearchParams(location.search);
  const indexOf = (name) => data.results.indexOf(Number(query.get(name)));
  let picked = ["base", "head"].map(indexOf).filter((index) => index >= 0);
  let span = indexOf("from") >= 0 && indexOf("to") > indexOf("from") ? ["from", "to"].map(indexOf) : [0, last];
  let chart;
  let focused = null;

  const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: data.unit === "packets" ? 12 : 4 });
  const inUnit = (value) => `${digits.format(value / data.size)} ${data.unit}`.trim();
  const dateOf = (index) => localTime(new Date(1000 * data.times[index]));

  // A canvas cannot read `light-dark()`, so an element does it.
  function colour(name) {
    box.style.color = `var(--${name})`;
    return getComputedStyle(box).color;
  }

  function nearestOwn(index) {
    for (let away = 0; ; away++) {
      for (const each of [index - away, index + away]) if (data.results[each]) return each;
    }
  }

  function keepInUrl(names, indices) {
    for (const [place, name] of names.entries()) {
      if (indices[place] === undefined) query.delete(name);
      else query.set(name, data.results[nearestOwn(indices[place])]);
    }
    history.replaceState(null, "", `${location.pathname}${query.size ? "?" : ""}${query}`);
  }

  function zoom(from, to) {
    span = [Math.max(Math.round(from), 0), Math.min(Math.round(to), last)];
    const isWhole = span[0] === 0 && span[1] === last;
    document.getElementById("whole").disabled = isWhole;
    keepInUrl(["from", "to"], isWhole ? [] : span);
    const margin = Math.max((span[1] - span[0]) / 100, 0.3);
    chart.setScale("x", { min: span[0] - margin, max: span[1] + margin });
  }

  function pick(index) {
    index = nearestOwn(index);
    picked = picked.length === 1 && picked[0] !== index ? [picked[0], index].sort((a, b) => a - b) : [index];
    keepInUrl(["base", "head"], picked);
    chart.redraw(false);
    htmx.ajax("GET", `${location.pathname}/pair?${query}`, "#pair");
  }

  function describe(index) {
    if (index == null) return void (readout.textContent = hint);
    const parts = [`${dateOf(index)} ${data.commits[index] ?? ""}`];
    for (const { name, estimated, value, low, high } of data.lines.filter((line) => line.value[index] != null)) {
      const interval = estimated ? "estimate" : low[index] == null ? "one round" : `${inUnit(low[index])} to ${inUnit(high[index])}`;
      parts.push(`${name}: ${estimated ? "~" : ""}${inUnit(value[index])} (${interval})`);
    }
    if (data.marks[index]) parts.push(`◆ ${data.marks[index]}`);
    readout.replaceChildren(...parts.map((textContent) => Object.assign(document.createElement("span"), { textContent })));
  }

  function drawMarks({ ctx, bbox }, colours) {
    const scale = devicePixelRatio;
    const across = (index) => chart.valToPos(index, "x", true);
    const isShown = (index) => index >= span[0] && index <= span[1];
    ctx.save();
    Object.assign(ctx, { textAlign: "center", textBaseline: "bottom", lineWidth: scale, font: `600 ${12 * scale}px sans-serif` });
    let free = 0;
    for (const { at, worse, label } of data.changes.filter((change) => isShown(change.at))) {
      const x = across(at - 0.5);
      ctx.strokeStyle = ctx.fillStyle = worse ? colours.bad : colours.good;
      ctx.setLineDash([4 * scale, 3 * scale]);
      ctx.stroke(new Path2D(`M${x} ${bbox.top}v${bbox.height}`));
      const text = `${label} ${worse ? "worse" : "better"}`;
      const half = ctx.measureText(text).width / 2;
      const middle = Math.min(x, ctx.canvas.width - half);
      if (middle - half < free) continue;
      ctx.fillText(text, middle, bbox.top - 3 * scale);
      free = middle + half + 6 * scale;
    }
    ctx.setLineDash([]);
    ctx.fillStyle = colours.warn;
    for (const at of Object.keys(data.marks).map(Number).filter(isShown)) {
      const r = 5 * scale;
      ctx.fill(new Path2D(`M${across(at)} ${bbox.top + bbox.height - r}l${r} ${r}l${-r} ${r}l${-r} ${-r}z`));
    }
    Object.assign(ctx, { strokeStyle: colours.text, fillStyle: colours.text, lineWidth: 1.5 * scale });
    for (const [place, at] of picked.entries()) {
      if (!isShown(at)) continue;
      const y = chart.valToPos(data.lines[0].value[at], "y", true);
      ctx.beginPath();
      ctx.arc(across(at), y, 6 * scale, 0, 2 * Math.PI);
      ctx.stroke();
      ctx.fillText(place ? "head" : "base", across(at), y - 9 * scale);
    }
    ctx.restore();
  }

  function draw() {
    const colours = Object.fromEntries(["bad", "good", "warn", "text", "quiet", "line"].map((name) => [name, colour(name)]));
    const axis = { stroke: colours.quiet, font: "11.5px sans-serif", ticks: { show: false }, grid: { stroke: colours.line, width: 1 } };
    const columns = [data.times.map((_, index) => index)];
    const series = [{}];
    const bands = [];
    for (const [place, line] of data.lines.entries()) {
      const stroke = colour(`s${place}`);
      const edge = { stroke, width: 0, spanGaps: true, auto: false, points: { show: false } };
      columns.push(line.value, ...[line.high, line.low].map((ends) => ends.map((end, index) => end ?? line.value[index])));
      series.push({ stroke, width: 1.5, dash: DASHES[place], spanGaps: true, points: { size: 4, fill: stroke, space: 6 } }, edge, { ...edge });
      bands.push({ series: [series.length - 2, series.length - 1], fill: stroke.replace(")", ", 0.18)") });
    }
    const levels = data.lines.map((line) => line.value.findLast((value) => value != null)).filter((value) => value != null);
    const isLog = Math.max(...levels) > 20 * Math.min(...levels) && columns.slice(1).flat().every((value) => value == null || value > 0);
    const padded = (_, low, high) => {
      const room = Math.max((high - low) * 0.15, Math.abs(high) * 0.02) || 1;
      return [low >= 0 ? Math.max(low - room, 0) : low - room, high + room];
    };
    chart?.destroy();
    chart = new uPlot(
      {
        width: box.clientWidth,
        height: box.clientHeight,
        padding: [24, 12, 0, 0],
        legend: { show: false },
        cursor: { y: false, drag: { setScale: false, dist: 6 }, bind: { dblclick: () => () => zoom(0, last) }, points: { size: (_, index) => (index % 3 === 1 ? 7 : 0) } },
        scales: { x: { time: false }, y: isLog ? { distr: 3 } : { range: padded } },
        axes: [
          { ...axis, grid: { show: false }, size: 32, space: 110, incrs: [1, 2, 5].flatMap((x) => [1, 10, 100, 1e3, 1e4, 1e5].map((y) => x * y)).sort((a, b) => a - b), values: (_, ticks) => ticks.map((at) => (at in data.times ? dateOf(at).slice(0, 10) : "")) },
          { ...axis, size: 42 + 7 * Math.max(data.unit.length, 4) + (data.unit === "packets" ? 30 : 0), values: (_, ticks) => ticks.map((value) => (value == null ? "" : inUnit(value))) },
        ],
        series,
        bands,
        hooks: {
          draw: [(drawn) => drawMarks(drawn, colours)],
          setCursor: [({ cursor }) => describe(cursor.idx)],
          setSelect: [
            ({ select }) => {
              const [from, to] = [select.left, select.left + select.width].map((x) => chart.posToVal(x, "x"));
              chart.setSelect({ width: 0, height: 0 }, false);
              if (to - from >= 1) zoom(from, to);
            },
          ],
        },
      },
      columns,
      box,
    );
    chart.over.addEventListener("click", ({ offsetX }) => pick(chart.posToIdx(offsetX)));
    zoom(...span);
  }

  function moveFocus(step) {
    focused = Math.min(Math.max(focused == null ? span[1] : focused + step, span[0]), span[1]);
    chart.setCursor({ left: chart.valToPos(focused, "x"), top: 10 });
    describe(focused);
  }

  function zoomBy(factor) {
    const middle = focused ?? span[1];
    const width = Math.max((span[1] - span[0]) * factor, 4);
    const from = Math.max(Math.min(middle - width / 2, last - width), 0);
    zoom(from, from + width);
  }

  const KEYS = {
    ArrowLeft: ({ shiftKey }) => moveFocus(shiftKey ? -10 : -1),
    ArrowRight: ({ shiftKey }) => moveFocus(shiftKey ? 10 : 1),
    Enter: () => focused != null && pick(focused),
    "+": () => zoomBy(0.5),
    "-": () => zoomBy(2),
  };
  box.addEventListener("keydown", (event) => {
    if (!(event.key in KEYS) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    KEYS[event.key](event);
  });
  document.getElementById("whole").addEventListener("click", () => zoom(0, last));
  document.getElementById("closer").addEventListener("click", () => zoomBy(0.5));
  document.addEventListener("theme", draw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
  addEventListener("resize", () => chart.setSize({ width: box.clientWidth, height: box.clientHeight }));
  draw();
}
