// Prometheus's results as data frames, shaped as Grafana's data source and panels shape them.

const {
  applyFieldOverrides,
  FieldConfigOptionsRegistry,
  standardTransformers,
  toDataFrame,
  transformDataFrame,
  standardTransformersRegistry,
} = require("@grafana/data");
const { lastValueFrom } = require("rxjs");

standardTransformersRegistry.setInit(() =>
  [standardTransformers.mergeTransformer, standardTransformers.organizeFieldsTransformer].map(
    (transformer) => ({
      id: transformer.id,
      transformation: async () => transformer,
    }),
  ),
);

const makeProperty = (id) => ({ id, path: id, process: (value) => value, shouldApply: () => true });
const makeCustom = (path) => ({ ...makeProperty(`custom.${path}`), path, isCustom: true });
const fieldConfigRegistry = new FieldConfigOptionsRegistry(() => [
  ...["unit", "decimals", "min", "color", "thresholds", "displayName"].map(makeProperty),
  ...["axisSoftMin", "scaleDistribution", "showPoints", "fillOpacity", "stacking"].map(makeCustom),
  ...["minWidth", "width", "cellOptions"].map(makeCustom),
]);

function makeSeriesFrames(target) {
  return target.result.map(({ metric, value, values = [value] }) => {
    const displayNameFromDS = target.legendFormat.replace(
      /{{(\w+)}}/g,
      (_, label) => metric[label] ?? "",
    );
    return toDataFrame({
      fields: [
        { name: "Time", type: "time", values: values.map(([time]) => time * 1000) },
        {
          name: "Value",
          type: "number",
          labels: metric,
          config: { displayNameFromDS },
          values: values.map(([, v]) => +v),
        },
      ],
    });
  });
}

function makeTableFrame({ result, refId }, _, targets) {
  const labels = [...new Set(result.flatMap(({ metric }) => Object.keys(metric)))];
  return toDataFrame({
    fields: [
      { name: "Time", type: "time", values: result.map(({ value }) => value[0] * 1000) },
      ...labels.map((name) => ({
        name,
        type: "string",
        values: result.map(({ metric }) => metric[name]),
      })),
      {
        name: targets.length > 1 ? `Value #${refId}` : "Value",
        type: "number",
        values: result.map(({ value }) => +value[1]),
      },
    ],
  });
}

export async function makePanelFrames(panel, theme) {
  const frames =
    panel.type === "table" ? panel.targets.map(makeTableFrame) : panel.targets.flatMap(makeSeriesFrames);
  const data = await lastValueFrom(transformDataFrame(panel.transformations ?? [], frames));
  const { defaults, overrides } = panel.fieldConfig;
  const fieldConfig = { defaults: { color: { mode: "palette-classic" }, ...defaults }, overrides };
  delete fieldConfig.defaults.displayName; // a macro that expands to the legend's text
  const replaceVariables = (text) => text;
  return applyFieldOverrides({ data, fieldConfig, fieldConfigRegistry, replaceVariables, theme });
}
