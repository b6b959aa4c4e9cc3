import { queryOptions } from "@tanstack/react-query";
import { api, body, named } from "../api/client";
import { everything } from "../api/queries";
import type { WorkflowStep } from "../api/types";

export const workflowsQuery = queryOptions({
  queryKey: ["workflows"],
  queryFn: () => everything((query) => api.GET("/api/v1/workflows", { params: { query } })),
});

export const readWorkflow = (name: string) => body(api.GET("/api/v1/workflows/{name}", named(name)));

export const workflowQuery = (name: string) =>
  queryOptions({ queryKey: ["workflow", name], queryFn: () => readWorkflow(name) });

/** The tools that steps call, or give to their models. */
export const toolsOf = (steps: WorkflowStep[] = []) =>
  steps.flatMap(({ tool, toolbox }) => tool ?? toolbox?.tools?.map(({ name }) => name) ?? []);
