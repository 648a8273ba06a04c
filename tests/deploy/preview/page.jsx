// Lays out window.dashboard, whose targets carry their results, with Grafana's components.
import { createRoot } from "react-dom/client";
import "uplot/dist/uPlot.min.css";
import { makePanelFrames } from "./frames.js";

// These use require(), because esbuild can't follow the default imports in Grafana's ES modules.
const {
  createTheme,
  dateTime,
  getFieldDisplayValues,
  getValueFormat,
  formattedValueToString,
  ThemeContext,
} = require("@grafana/data");
const { BarGauge, BigValue, GlobalStyles, PanelChrome, Table, TimeSeries } = require("@grafana/ui");

const { dashboard, caption, from, to } = window;
const theme = createTheme({ colors: { mode: "dark" } });
const ROW = 38,
  TOP = 56,
  GAP = 8;

const getDisplayValues = ({ frames, options, fieldConfig }) =>
  getFieldDisplayValues({
    data: frames,
    reduceOptions: options.reduceOptions,
    fieldConfig,
    theme,
    replaceVariables: (text) => text,
  });

// Grafana's heatmap is not among its published components. This one draws native histograms.
function Heatmap({ panel, width, height }) {
  const columns = panel.targets[0].result[0].histograms;
  const cells = columns.flatMap(([time, { buckets = [] }]) =>
    buckets.map(([, low, high, rate]) => [time, +low, +high, +rate]),
  );
  const [low, high, maxRate] = [
    Math.min(...cells.map((c) => c[1])) / 1.5,
    Math.max(...cells.map((c) => c[2])) * 1.5,
    Math.max(...cells.map((c) => c[3])),
  ];
  const x = (time) => 60 + ((time - from) / (to - from)) * (width - 64);
  const y = (value) => 8 + (1 - Math.log(value / low) / Math.log(high / low)) * (height - 16);
  const format = (value) => formattedValueToString(getValueFormat(panel.options.yAxis.unit)(value));
  return (
    <svg width={width} height={height} fontSize={12} shapeRendering="crispEdges">
      {[0, 1, 2, 3, 4]
        .map((i) => low * (high / low) ** (i / 4))
        .map((value) => (
          <text x={52} y={y(value) + 4} textAnchor="end" fill={theme.colors.text.primary}>
            {format(value)}
          </text>
        ))}
      {cells.map(([time, bottom, top, rate]) => (
        <rect
          x={x(time)}
          y={y(top)}
          width={x(columns[1][0]) - x(columns[0][0])}
          height={y(bottom) - y(top)}
          fill="#8AB8FF"
          opacity={0.1 + (0.9 * rate) / maxRate}
        />
      ))}
    </svg>
  );
}

const PANEL_COMPONENTS = {
  heatmap: Heatmap,
  stat: ({ panel, ...size }) => (
    <BigValue
      {...size}
      {...panel.options}
      theme={theme}
      textMode="value"
      value={getDisplayValues(panel)[0].display}
    />
  ),
  timeseries: ({ panel, ...size }) => (
    <TimeSeries
      {...size}
      frames={panel.frames}
      legend={panel.options.legend}
      timeZone="utc"
      timeRange={{ from: dateTime(from * 1000), to: dateTime(to * 1000), raw: {} }}
    />
  ),
  table: ({ panel, ...size }) => (
    <Table {...size} data={panel.frames[0]} initialSortBy={panel.options.sortBy} />
  ),
  bargauge: ({ panel, width, height }) =>
    getDisplayValues(panel).map(({ display, field }, _, all) => (
      <BarGauge
        {...panel.options}
        width={width}
        height={height / all.length - 2}
        itemSpacing={2}
        theme={theme}
        field={field}
        value={display}
        alignmentFactors={{
          title: "m".repeat(
            Math.min(20, Math.max(...all.map((bar) => bar.display.title.length))),
          ),
          text: "-000 ms",
        }}
      />
    )),
};

function PositionedPanel({ panel }) {
  const { x, y, w, h } = panel.gridPos;
  const column = (window.innerWidth - GAP) / 24;
  const Component = PANEL_COMPONENTS[panel.type];
  const hasData = panel.targets?.some(({ result }) => result.length);
  return (
    <div style={{ position: "absolute", left: GAP + x * column, top: TOP + y * ROW }}>
      {panel.type === "row" ? (
        <h5 style={{ marginTop: 8 }}>{panel.title}</h5>
      ) : (
        <PanelChrome title={panel.title} width={w * column - GAP} height={h * ROW - GAP}>
          {(width, height) => (hasData ? <Component {...{ panel, width, height }} /> : "No data")}
        </PanelChrome>
      )}
    </div>
  );
}

for (const panel of dashboard.panels) {
  if (panel.type in PANEL_COMPONENTS && panel.type !== "heatmap") panel.frames = await makePanelFrames(panel, theme);
}
createRoot(document.getElementById("root")).render(
  <ThemeContext.Provider value={theme}>
    <GlobalStyles />
    <h3 style={{ padding: 16 }}>
      {dashboard.title} <small style={{ fontSize: 14, marginLeft: 16 }}>{caption}</small>
    </h3>
    {dashboard.panels.map((panel) => (
      <PositionedPanel panel={panel} key={panel.id} />
    ))}
  </ThemeContext.Provider>,
);
