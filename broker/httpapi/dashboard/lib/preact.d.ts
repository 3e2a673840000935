// The part of Preact that the page uses.

export function h<Props>(component: (props: Props) => View, props: NoInfer<Props> & { key?: string | number }): Markup;
export function render(view: View, parent: Element): void;
