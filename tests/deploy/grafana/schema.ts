// The type of a dashboard's JSON. An object literal with an unknown field is a type error.
import type { Dataquery as Query } from "@grafana/grafana-foundation-sdk/prometheus";
import type { Dashboard, FieldConfig, Panel, RowPanel } from "@grafana/schema";
import type * as BarGauge from "@grafana/schema/dist/esm/raw/composable/bargauge/panelcfg/x/BarGaugePanelCfg_types.gen";
import type * as Heatmap from "@grafana/schema/dist/esm/raw/composable/heatmap/panelcfg/x/HeatmapPanelCfg_types.gen";
import type * as Stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as Table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as TimeSeries from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

// Converts enum members to the string values that JSON holds.
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

// Grafana supplies defaults for the options that a panel omits.
type Sparse<T> = T extends object ? { [K in keyof T]?: Sparse<T[K]> } : T;

type PanelOf<Type, Options, Custom = never> = Omit<
  Panel,
  "type" | "options" | "targets" | "fieldConfig"
> & {
  type: Type;
  options: Sparse<Options>;
  targets: Sparse<Query>[];
  fieldConfig: Omit<Panel["fieldConfig"] & {}, "defaults"> & {
    defaults: Omit<FieldConfig, "custom"> & { custom?: Custom };
  };
};

export type CheckedDashboard = Json<
  Omit<Dashboard, "panels"> & {
    panels: (
      | RowPanel
      | PanelOf<"bargauge", BarGauge.Options>
      | PanelOf<"heatmap", Heatmap.Options>
      | PanelOf<"stat", Stat.Options>
      | PanelOf<"table", Table.Options, Sparse<Table.FieldConfig>>
      | PanelOf<"timeseries", TimeSeries.Options, TimeSeries.FieldConfig>
    )[];
  }
>;
