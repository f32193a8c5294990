// Turns a lesson's choices, which stand just before the widget, into buttons. On a screen, what
// follows is hidden until one is chosen.

for (const widget of document.querySelectorAll(".widget.quiz")) {
  const quiz = JSON.parse(widget.dataset.json);
  const buttons = new Map();
  widget.setAttribute("aria-live", "polite");

  const settle = (guess) => {
    for (const [letter, button] of buttons) {
      button.disabled = true;
      button.classList.toggle("right", letter === quiz.answer);
      button.classList.toggle("chosen", letter === guess);
    }
    widget.classList.remove("unanswered");
    const answer = quiz.answer ? `the answer is ${quiz.answer}` : "none of the choices is right";
    widget.textContent =
      (guess === quiz.answer ? `${guess} is right.` : `You guessed ${guess}, but ${answer}.`) +
      " The results and the reason follow.";
  };

  let after = widget;
  for (let left = quiz.choices; left > 0; left--) {
    const choice = after.previousElementSibling;
    const letter = choice.textContent[0];
    after = document.createElement("button");
    after.className = "choice";
    after.textContent = choice.textContent;
    after.addEventListener("click", () => settle(letter));
    choice.replaceWith(after);
    buttons.set(letter, after);
  }

  widget.classList.add("unanswered");
  widget.textContent = "Choose one to see the results.";
}
