when:
  - {time: {after: "23:30", before: "04:15"}, timezone: Pacific/Chatham}
  - {dayOfWeek: {notIn: [Sunday, Friday]}}
  - {cron: "*/20 9-17 1,15 * 1-5", duration: 1h30m, timezone: America/Lima}
