// Puts every time in the viewer's zone.
function localTime(date) {
  const shifted = new Date(date - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().slice(0, 16).replace("T", " ");
}

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = localTime(new Date(time.dateTime));
    time.title = time.dateTime;
  }
}

showLocalTimes();
document.getElementById("zone").textContent =
  `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
