// A crop can cost a seek in a 4K file. Fetching them in turn, once in sight, leaves connections for the video.
function loadInTurn(root) {
  root.observer?.disconnect();
  let queue = Promise.resolve();
  const load = (image) =>
    image.isConnected &&
    new Promise((done) => {
      image.onload = () => done(image.classList.add("loaded"));
      image.onerror = done;
      image.src = image.dataset.address;
    });
  root.observer = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      root.observer.unobserve(target);
      queue = queue.then(() => load(target));
    }
  });
  return root.observer;
}

function cardButton(card, root, observer) {
  const pictures = card.pictures.map(([address, caption]) => {
    const image = element("img", { alt: caption });
    image.dataset.address = address;
    observer.observe(image);
    return element("span", { className: "picture" }, image, caption && element("small", {}, caption));
  });
  const lines = card.details.map((line) => element("small", { title: line }, line));
  const text = element("span", { className: "text" }, element("strong", {}, card.title), ...lines);
  const button = element("button", { onclick: () => root.report("clicked", card.key) }, ...pictures, text);
  button.style.setProperty("--colour", card.colour);
  button.dataset.key = card.key;
  return button;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const root = drawn(parentElement, "tl-cards", data.cards, (root) => {
    root.scrollTop = 0;
    const observer = loadInTurn(root);
    return data.cards.map((card) => cardButton(card, root, observer));
  });
  root.report = setTriggerValue;
  root.style.maxHeight = data.height;
  for (const card of root.children) {
    const chosen = card.classList.toggle("chosen", card.dataset.key === data.selected);
    // Not scrollIntoView, which would move the page too.
    const lowest = card.offsetTop + card.offsetHeight - root.clientHeight;
    if (chosen) root.scrollTop = Math.min(card.offsetTop, Math.max(root.scrollTop, lowest));
  }
}
