// The API names a field as a program knows it. These are the words on the farmer's screen.

const FIELDS = {
  cow: "The cow's number", number: "The cow's number", q: "What you search for",
  name: "The name", pen: "The pen", note: "The note", at: "The date", inseminated_at: "The date",
  heat_id: "The address", event_id: "The address", cow_id: "The address",
};

/** What is said of these makes sense only after the label of their box. */
const LABELS = { url: "Address", analysis_url: "Sub-stream", username: "User", password: "Password", server: "Server", topic: "Topic" };

function plainFault(fault) {
  const [, field, rest] = fault.match(/^([a-z][\w.]*): (.*)$/s) ?? [null, null, fault];
  const subject = Object.hasOwn(FIELDS, field) ? FIELDS[field] : "What you entered";
  if (rest.startsWith("String should match pattern")) return `${subject} has a character that cannot be used.`;
  const box = field?.split(".").pop();
  const said = rest.replace(/^(String |List )?should /, `${subject} should `);
  const sentence = Object.hasOwn(LABELS, box) ? `${LABELS[box]}: ${said}` : said;
  return sentence.charAt(0).toUpperCase() + sentence.slice(1) + (/[.?]$/.test(sentence) ? "" : ".");
}

/** A problem's `detail` as whole sentences. */
export const plainError = (detail) => detail.split(/; (?=[a-z][\w.]*: )/).map(plainFault).join(" ");
