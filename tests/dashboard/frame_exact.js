// Seeks, steps and plays a numbered video, and reads from the canvas what is shown. It runs in any browser.
async ({ bits, firstLeft, stride, seeks, keys }) => {
  const until = async (what, done) => {
    const deadline = performance.now() + 15_000;
    while (!done()) {
      if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
      await new Promise(requestAnimationFrame);
    }
  };
  const find = () => [...document.querySelectorAll("*")].map((node) => node.shadowRoot?.querySelector(".tl-player"));
  await until("the player", () => find().some(Boolean));
  const root = find().find(Boolean);
  const { player } = root;

  /** The number in the picture's stripes, the one that the box's left edge stands for, and the player's own. */
  const read = () => {
    const { view, surface } = player.stage;
    const line = (y) => surface.context.getImageData(0, view.y(y), surface.canvas.width, 1).data;
    const [stripes, grass] = [line(30), line(150)];
    let picture = 0;
    for (let bit = 0; bit < bits; bit++) {
      picture |= (stripes[4 * Math.round(view.x(((bit + 0.5) * 320) / bits)) + 1] > 128) << bit;
    }
    let x = Math.ceil(view.x(2));
    while (x < view.x(318) && Math.abs(grass[4 * x] - 40) + Math.abs(grass[4 * x + 1] - 120) < 60) x++;
    const overlay = Math.abs(Math.round((view.toWorld([x + 1, 0])[0] - firstLeft) / stride));
    return [picture, overlay, Number(root.dataset.frame)];
  };
  const settled = async () => {
    const { clock, layers, stage } = player;
    const ready = () => clock.picture && !clock.waiting && stage.surface.width && layers[0].tracks.at(clock.frame);
    await until(`frame ${clock.target}`, ready);
    player.draw();
    return read();
  };

  const paused = [await settled()];
  for (const frame of seeks) {
    player.seek(frame);
    paused.push(await settled());
  }
  for (const key of keys) {
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
    paused.push(await settled());
  }
  const playing = [];
  player.togglePlay();
  await until("the end", () => playing.push(read()) && !player.clock.playing && !player.clock.waiting);
  return { paused, playing };
}
