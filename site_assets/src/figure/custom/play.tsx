/** The board of "Play it yourself". A pull reads the next reward from a sequence that Python precomputed. */
import { useEffect, useRef } from "preact/hooks";
import { ignoreDoubleClick } from "../clicks";
import { getSeriesClass } from "../Swatch";
import { useFigure } from "../store";

interface Arm {
  name: string;
  colour: number;
}

interface Truth {
  text: string;
  best: boolean;
}

type Words = Record<
  "theme" | "verb" | "arm" | "coin" | "coins" | "pull" | "paid" | "unpaid" | "record" | "pays" | "start",
  string
>;

interface Props {
  rounds: number;
  /** A letter for each pull. */
  pulls: string;
  arms: Arm[];
  /** This game and the next few. A tape has a 0 or 1 for each pull of an arm. */
  deals: [Deal, ...Deal[]];
  words: Words;
}

interface Deal {
  game: number;
  tape: string[];
  /** Shown once the game is over. */
  truths: Truth[];
}

interface Turn {
  arm: Arm;
  paid: boolean;
}

function readTape(pulls: string, arms: Arm[], { tape }: Deal): Turn[] {
  const rewards = tape.map((row) => [...row]);
  return [...pulls].map((name) => {
    const index = arms.findIndex((arm) => arm.name === name);
    return { arm: arms[index] as Arm, paid: rewards[index]?.shift() === "1" };
  });
}

const countRewards = (turns: Turn[]) => turns.filter((turn) => turn.paid).length;

function Machine(props: {
  arm: Arm;
  turns: Turn[];
  truth?: Truth;
  isLocked: boolean;
  words: Words;
  pullArm(): void;
}) {
  const { arm, turns, truth, isLocked, words, pullArm } = props;
  const armTurns = turns.filter((turn) => turn.arm === arm);
  const last = turns.at(-1)?.arm === arm ? turns.at(-1) : undefined;
  return (
    <button
      type="button"
      class={`bf-machine ${getSeriesClass(arm)}`}
      data-best={truth?.best ? "" : undefined}
      disabled={useFigure().isDisabled}
      aria-disabled={isLocked}
      onClick={pullArm}
    >
      <span class="bf-machine-name">
        <span class="bf-unseen">{words.verb} </span>
        {words.arm}
        {arm.name}
      </span>
      <span class="bf-machine-window">
        {truth ? (
          <span class="bf-machine-truth">
            {truth.best ? `best: ${words.pays}` : words.pays} <b>{truth.text}</b>
          </span>
        ) : (
          // A new key restarts the animation, so that two equal results in a row still look like two.
          <i key={last && turns.length} data-face={last ? (last.paid ? "coin" : "nothing") : "unknown"} />
        )}
      </span>
      <span class="bf-machine-record">
        {armTurns.length ? `${countRewards(armTurns)} of ${armTurns.length} ${words.record}` : "not tried"}
      </span>
      <span class="bf-machine-tray" aria-hidden="true">
        {armTurns.map((turn, index) => (
          <i key={index} data-face={turn.paid ? "coin" : "nothing"} />
        ))}
      </span>
    </button>
  );
}

/** Whether any of the board's buttons is visible below the theme's header. */
function isInViewport(board: HTMLElement | null): boolean {
  const bounds = board?.querySelector(".bf-play-arms")?.getBoundingClientRect();
  const headerBottom = document.querySelector(".md-header")?.getBoundingClientRect().bottom ?? 0;
  return bounds !== undefined && bounds.bottom > headerBottom && bounds.top < innerHeight;
}

/** Calls `pullArm` for an arm's letter or number, while the board is in the viewport and no other control has focus. */
function useArmKeys(arms: Arm[], pullArm: (arm: Arm) => void) {
  const board = useRef<HTMLDivElement>(null);
  const latestRef = useRef({ arms, pullArm });
  latestRef.current = { arms, pullArm };
  useEffect(() => {
    const handleKeyDown = (event: KeyboardEvent) => {
      const target = event.target as Element;
      const inFigure = board.current?.closest("bandit-figure")?.contains(target) && !target.matches("input");
      const isForBoard = target.contains(board.current) || inFigure;
      if (
        !isForBoard ||
        !isInViewport(board.current) ||
        event.repeat ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey
      )
        return;
      const { arms, pullArm } = latestRef.current;
      const arm = arms.find(({ name }, index) => [name, `${index + 1}`].includes(event.key.toUpperCase()));
      if (arm) pullArm(arm);
    };
    addEventListener("keydown", handleKeyDown);
    return () => removeEventListener("keydown", handleKeyDown);
  }, []);
  return board;
}

export default function Play({ rounds, arms, deals, words, ...rendered }: Props) {
  const figure = useFigure();
  const { pending, phase, python, isDisabled } = figure;
  const pulls = figure.getValue("pulls", rendered.pulls);
  // A typed game number waits for Python to read it. The board's own changes always name the pulls too.
  const isBoardChange = "pulls" in pending;
  const deal = (isBoardChange && deals.find(({ game }) => game === pending.game)) || deals[0];
  const next = deals[deals.indexOf(deal) + 1];
  const turns = readTape(pulls, arms, deal);
  const isOver = turns.length === rounds;
  const truths = isOver ? deal.truths : [];
  // An unanswered link holds another game, which a tap would overwrite.
  const isAwaitingLink = !isBoardChange && phase === "running" && python?.state !== "ready";
  const isLocked = isOver || isAwaitingLink || isDisabled;
  const pullArm = (arm: Arm) => isLocked || figure.setValues({ game: deal.game, pulls: pulls + arm.name });
  const board = useArmKeys(arms, pullArm);

  function getStatusText(): string {
    const last = turns.at(-1);
    if (isAwaitingLink) return "Setting up the game…";
    if (isOver)
      return deal === deals[0] && pulls === rendered.pulls
        ? "Game over."
        : "Game over. Working out how you did…";
    if (!last) return words.start;
    const turn = `${words.pull[0]?.toUpperCase()}${words.pull.slice(1)} ${turns.length}`;
    return `${turn}: ${words.arm}${last.arm.name} ${last.paid ? words.paid : words.unpaid}.`;
  }

  return (
    <div class="bf-play" data-theme={words.theme} ref={board}>
      <div class="bf-play-score">
        <span>
          <b>{countRewards(turns)}</b> {countRewards(turns) === 1 ? words.coin : words.coins}
        </span>
        <span>
          <b>{rounds - turns.length}</b> {rounds - turns.length === 1 ? words.pull : `${words.pull}s`} left
        </span>
      </div>
      <div class="bf-play-track" aria-hidden="true">
        {Array.from({ length: rounds }, (_, round) => {
          const turn = turns[round];
          return (
            <i key={round} class={turn && getSeriesClass(turn.arm)} data-paid={turn?.paid ? "" : undefined} />
          );
        })}
      </div>
      <div class="bf-play-arms">
        {arms.map((arm, index) => (
          <Machine
            key={arm.name}
            {...{ arm, turns, isLocked, words }}
            truth={truths[index]}
            pullArm={() => pullArm(arm)}
          />
        ))}
      </div>
      <div class="bf-play-status">
        <span role="status">{getStatusText()}</span>
        <button
          type="button"
          class={isOver ? "bf-button bf-primary" : "bf-button"}
          disabled={isDisabled || isAwaitingLink || !next}
          onClick={ignoreDoubleClick(() => figure.setValues({ game: next?.game, pulls: "" }))}
        >
          New game
        </button>
      </div>
    </div>
  );
}
