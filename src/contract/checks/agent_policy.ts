import type { Severity } from "../../base/diagnostic.ts";
import { at, finding } from "../origins.ts";
import type { Check } from "./check.ts";

const FEWEST_USEFUL_TOKENS = 100;

export const agentPolicy: Check = {
  reads: ["exposes"],
  *run(contract) {
    for (const expose of contract.exposes) {
      const policy = expose.policy?.agentPolicy;
      if (!policy) continue;
      const report = (severity: Severity, key: string, message: string) =>
        finding(severity, "agent_policy", `agentPolicy: ${message}`, at(contract, policy, key));

      for (const model of policy.deniedModels ?? []) {
        if (policy.allowedModels?.includes(model.toLowerCase())) {
          yield report("error", "deniedModels", `the model '${model}' is both allowed and denied`);
        }
      }
      for (const useCase of policy.deniedUseCases ?? []) {
        if (policy.allowedUseCases?.includes(useCase)) {
          yield report("error", "deniedUseCases", `the use case '${useCase}' is both allowed and denied`);
        }
      }
      const { maxTokensPerRequest: perRequest, maxTokensPerDay: perDay = Infinity } = policy;
      if (perRequest && perRequest > perDay) {
        yield report(
          "error",
          "maxTokensPerRequest",
          `maxTokensPerRequest (${perRequest}) exceeds maxTokensPerDay (${perDay})`,
        );
      } else if (perRequest && perRequest < FEWEST_USEFUL_TOKENS) {
        yield report(
          "warning",
          "maxTokensPerRequest",
          `maxTokensPerRequest (${perRequest}) is too low for most answers`,
        );
      }
      if (policy.canStore === false && policy.retentionPolicy?.maxRetentionDays) {
        yield report("warning", "canStore", "canStore is false, yet maxRetentionDays allows keeping data");
      }
      if (policy.canReason === false && policy.allowedUseCases?.includes("reasoning")) {
        yield report("warning", "canReason", "canReason is false, yet the use case 'reasoning' is allowed");
      }
      const isServed = Object.keys(expose.mcp ?? {}).length > 0;
      if (isServed && Object.keys(policy).length > 0 && !policy.allowedModels && !policy.deniedModels) {
        yield report(
          "warning",
          "allowedModels",
          "with neither allowedModels nor deniedModels, any model may read this expose",
        );
      }
    }
  },
};
