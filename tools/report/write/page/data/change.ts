// How a cost changed between two profiles. Difference.cpp has the same test for
// the text format, and docs/report.md explains it.
import type {Unit} from './profile';
import type {Cost} from './selection';

const DEVIATIONS = 3;

export interface Change {
  weight: number;
  /** In percentage points. */
  share: number;
  weightIsNoise: boolean;
  shareIsNoise: boolean;
}

/** A cost, and that of its whole profile. */
export type Part = [Cost, Cost];

function variance({weight, samples}: Cost): number {
  return weight ** 2 / Math.max(samples, 1);
}

export function changeOf([before, allBefore]: Part, [after, allAfter]: Part, unit: Unit): Change {
  const shareBefore = before.weight / (allBefore.weight || 1);
  const shareAfter = after.weight / (allAfter.weight || 1);
  const countBefore = Math.max(allBefore.samples, 1);
  const countAfter = Math.max(allAfter.samples, 1);
  const pooled = (shareBefore * countBefore + shareAfter * countAfter) / (countBefore + countAfter);
  const shareVariance = pooled * (1 - pooled) * (1 / countBefore + 1 / countAfter);
  const weight = after.weight - before.weight, share = shareAfter - shareBefore;
  // Probes count every call, so their figures have no noise.
  const limit = unit === 'hits' ? 0 : DEVIATIONS ** 2;
  return {
    weight,
    share: 100 * share,
    weightIsNoise: weight ** 2 <= limit * (variance(before) + variance(after)),
    shareIsNoise: share ** 2 <= limit * shareVariance,
  };
}
