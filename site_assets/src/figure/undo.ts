import type { Values } from "./view";

const MAX_UNDO_STEPS = 50;

/** The settings before each gesture: a click, an entry, or a whole drag of a slider. */
export class UndoHistory {
  private steps: Values[] = [];
  private lastGestureId?: number;

  get isEmpty(): boolean {
    return this.steps.length === 0;
  }

  /** Only the first change of a gesture adds a step. */
  recordChange(gestureId: number, previousSettings: Values): void {
    if (gestureId !== this.lastGestureId)
      this.steps = [...this.steps, previousSettings].slice(-MAX_UNDO_STEPS);
    this.lastGestureId = gestureId;
  }

  pop(): Values | undefined {
    this.lastGestureId = undefined;
    return this.steps.pop();
  }
}
