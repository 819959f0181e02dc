/** What all controls share: an id, a label, help, and the error for a rejected value. */
import type { ComponentChildren } from "preact";
import { Swatch } from "../Swatch";
import { useFigure } from "../store";
import type { Styled } from "../view";

interface ControlNode extends Styled {
  key: string;
  label: string;
  help?: string;
  value?: unknown;
}

/** The attributes of a control's input element. */
export function useInputAttributes({ key, help }: ControlNode) {
  const { prerendered, errors, isDisabled } = useFigure();
  const id = `${prerendered.id}--${key}`;
  const describedBy = [key in errors && `${id}--error`, help && `${id}--help`].filter(Boolean);
  return {
    id,
    name: id,
    disabled: isDisabled,
    autocomplete: "off",
    "aria-invalid": key in errors || undefined,
    "aria-describedby": describedBy.join(" ") || undefined,
  };
}

export function ErrorMessage({ name, appliedValue }: { name: string; appliedValue?: unknown }) {
  const { prerendered, errors, pending } = useFigure();
  return name in errors ? (
    <p class="bf-error" id={`${prerendered.id}--${name}--error`} role="alert">
      {errors[name]}
      {name in pending &&
        /string|number/.test(typeof appliedValue) &&
        appliedValue !== "" &&
        ` The result still uses ${appliedValue}.`}
    </p>
  ) : null;
}

export function Notes({ node }: { node: ControlNode }) {
  const { id } = useInputAttributes(node);
  return (
    <>
      {node.help && (
        <p class="bf-help" id={`${id}--help`}>
          {node.help}
        </p>
      )}
      <ErrorMessage name={node.key} appliedValue={node.value} />
    </>
  );
}

export function LabelledControl(props: {
  node: ControlNode;
  kind: string;
  valueText?: string;
  children: ComponentChildren;
}) {
  const { node, kind, valueText, children } = props;
  return (
    <div class={`bf-control ${kind}`}>
      <div class="bf-label">
        <label for={useInputAttributes(node).id}>
          <Swatch colour={node.colour} dash={node.dash} />
          {node.label}
        </label>
        {valueText && <b aria-hidden="true">{valueText}</b>}
      </div>
      {children}
      <Notes node={node} />
    </div>
  );
}
