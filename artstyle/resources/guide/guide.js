// The catalogue's text only ever becomes textContent, so it cannot become markup.
const $ = (id) => document.getElementById(id);
const voice = window.speechSynthesis;
let speech = "";
let pending = null;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A sentence at a time: some browsers cut a long utterance short.
function speak(text) {
  voice?.cancel();
  for (const sentence of text.split(/(?<=\w{3}[.!?])\s+/)) {
    voice?.speak(Object.assign(new SpeechSynthesisUtterance(sentence), { lang: document.documentElement.lang }));
  }
}

const titleOf = (work) => work.title ?? `Work ${work.id}`;

function article(work) {
  const facts = [work.artist, work.year ?? work.date, work.medium].filter(Boolean).join(", ");
  const texts = [facts, work.description].filter(Boolean).map((text) => element("p", {}, text));
  return element("article", {}, element("h2", {}, titleOf(work)), ...texts, element("img", { src: work.picture, alt: "" }));
}

function listed(work) {
  const name = work.artist ? `${titleOf(work)}, by ${work.artist}` : titleOf(work);
  return element("li", {}, element("img", { src: work.picture, alt: "" }), name);
}

function show({ speech: text, work, works = [], similar = [] }) {
  speech = text;
  $("status").textContent = work?.description ? text.slice(0, -work.description.length).trim() : text;
  $("works").replaceChildren(...works.map(article));
  $("similar").querySelector("ul").replaceChildren(...similar.map(listed));
  $("similar").hidden = !similar.length;
  $("again").hidden = $("stop").hidden = !voice;
  if ($("aloud").checked) speak(text);
}

// The server needs no more than 1,000 pixels, and a small copy carries no location. What the browser
// cannot decode is sent as it is.
async function shrunk(file) {
  try {
    const picture = await createImageBitmap(file);
    const scale = Math.min(1, 1600 / Math.max(picture.width, picture.height));
    const canvas = element("canvas", { width: picture.width * scale, height: picture.height * scale });
    const pen = Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high", fillStyle: "white" });
    pen.fillRect(0, 0, canvas.width, canvas.height);
    pen.drawImage(picture, 0, 0, canvas.width, canvas.height);
    return (await new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.92))) ?? file;
  } catch {
    return file;
  }
}

async function ask(file) {
  pending?.abort();
  const mine = (pending = new AbortController());
  const timer = setTimeout(() => mine.abort(), 45000);
  show({ speech: "Looking." });
  let answer;
  try {
    const reply = await fetch("api/identify", { method: "POST", body: await shrunk(file), signal: mine.signal });
    const body = await reply.json();
    answer = reply.ok ? body : { speech: String(body.detail) };
  } catch {
    answer = { speech: "I cannot reach the guide. Check your connection, and try again." };
  }
  clearTimeout(timer);
  if (pending === mine) show(answer); // a newer photo's answer is never overwritten by an older one's
}

$("take").onclick = () => {
  if ($("aloud").checked) speak(""); // iOS lets a page speak only once it has done so within a tap
  $("photo").click();
};
$("photo").onchange = ({ target }) => {
  if (target.files.length) ask(target.files[0]);
  target.value = "";
};
$("again").onclick = () => speak(speech);
$("stop").onclick = () => voice.cancel();
$("voice").hidden = !voice;
$("aloud").onchange = ({ target }) => {
  voice.cancel();
  localStorage.setItem("aloud", target.checked);
};
$("aloud").checked = localStorage.getItem("aloud") !== "false";
