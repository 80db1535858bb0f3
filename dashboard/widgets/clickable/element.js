// Put in front of table.js and cards.js. Strings become text nodes, so users' names stay text.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// Draws again only when the content has changed, so that a click keeps the scroll position and the focus.
function drawn(parent, className, content, draw) {
  const root = parent.querySelector(`.${className}`) ?? parent.appendChild(element("div", { className }));
  const signature = JSON.stringify(content);
  if (root.signature !== signature) root.replaceChildren(...draw(root));
  root.signature = signature;
  return root;
}
