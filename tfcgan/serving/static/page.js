// Names come from users' data, so they enter the page only as text.
const $ = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function ask(path, query = {}, body = undefined) {
  const url = `page/${path}?${new URLSearchParams(query)}`;
  const response = await fetch(url, { method: body ? "POST" : "GET", body });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

// Tasks run in turn, so a slow answer never overwrites a newer one.
let queue = Promise.resolve();
function enqueue(task) {
  queue = queue.then(async () => {
    document.body.ariaBusy = "true";
    try {
      await task();
      $("error").hidden = true;
    } catch (error) {
      Object.assign($("error"), { hidden: false, textContent: error.message });
    }
    document.body.ariaBusy = "false";
  });
}

function showEditor({ names, groups }) {
  const asked = new Map();
  let file, preview, seen, shown;
  const edits = () => [...asked].map(([name, value]) => `${name}=${value}`).join(",");
  const framing = () => ($("whole").checked ? { whole: "" } : {});
  const rivals = (name) => groups.find((group) => group.includes(name))?.filter((n) => n !== name) ?? [];

  const sliders = names.map((name) => {
    const input = element("input", { type: "range", min: 0, max: 1, step: 0.05, value: 0, ariaLabel: name });
    const output = element("output");
    const label = element("label", {}, name, output, input);
    input.oninput = () => {
      rivals(name).forEach((rival) => asked.delete(rival));
      asked.set(name, Number(input.value));
      update();
    };
    $("sliders").append(label);
    return { name, input, output, label };
  });

  function update() {
    for (const { name, input, output, label } of sliders) {
      const room = 1 - rivals(name).reduce((sum, rival) => sum + (asked.get(rival) ?? 0), 0);
      input.value = asked.get(name) ?? Math.min(seen[name], room);
      output.value = Number(input.value).toFixed(2);
      label.className = asked.has(name) ? "moved" : "";
    }
    enqueue(async () => {
      const wanted = edits();
      if (wanted === shown || !preview) return;
      const edited = await (await ask("edit", { edits: wanted, ...framing() }, preview)).blob();
      URL.revokeObjectURL($("after").src);
      $("after").src = URL.createObjectURL(edited);
      $("edits").textContent = shown = wanted;
    });
  }

  function open(chosen) {
    if (!chosen) return;
    enqueue(async () => {
      [file, preview, shown] = [chosen, undefined, ""];
      $("controls").disabled = $("pair").hidden = true;
      const { image, probabilities } = await (await ask("look", framing(), file)).json();
      // Sliders send this shrunk copy, so they answer quickly however large the photo is.
      preview = new Blob([Uint8Array.from(atob(image.split(",")[1]), (c) => c.charCodeAt(0))]);
      seen = probabilities;
      $("before").src = $("after").src = image;
      $("edits").textContent = "";
      $("controls").disabled = $("pair").hidden = false;
      $("reset").click();
    });
  }

  $("file").onchange = () => open($("file").files[0]);
  $("whole").onchange = () => open(file);
  document.ondragover = (event) => event.preventDefault();
  document.ondrop = (event) => {
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  };
  $("reset").onclick = () => {
    asked.clear();
    update();
  };
  $("download").onclick = () => enqueue(async () => {
    const response = await ask("edit", { edits: edits(), full: "", ...framing() }, file);
    const href = URL.createObjectURL(await response.blob());
    element("a", { href, download: `${file.name.replace(/\.[^.]*$/, "")}-edited.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
  $("editor").hidden = false;
}

function showSampler({ names }) {
  $("classes").append(...names.map((name, i) => new Option(name, name, i < 10, i < 10)));

  async function row(label) {
    const query = { label, count: $("count").value, seed: $("seed").value };
    const { images } = await (await ask("samples", query)).json();
    const links = images.map((src, i) => {
      const title = `${label}-${Number(query.seed) + i}`;
      return element("a", { href: src, download: `${title}.png` }, element("img", { src, alt: title, title }));
    });
    return element("div", {}, element("h2", {}, label), ...links);
  }

  $("choice").onsubmit = (event) => {
    event.preventDefault();
    enqueue(async () => {
      $("samples").replaceChildren();
      for (const { value } of [...$("classes").selectedOptions]) $("samples").append(await row(value));
    });
  };
  $("more").onclick = () => {
    $("seed").valueAsNumber += $("count").valueAsNumber;
    $("choice").requestSubmit();
  };
  $("sampler").hidden = false;
  $("choice").requestSubmit();
}

enqueue(async () => {
  const model = await (await ask("model")).json();
  $("name").textContent = document.title = model.name;
  (model.method === "matchgan" ? showEditor : showSampler)(model);
});
