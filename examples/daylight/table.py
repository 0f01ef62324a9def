# libreoffice-calc: the hours of daylight in the middle of each month, from the sun's declination.
import calendar
import json

LATITUDE = 60
sheet = doc.Sheets[0]
sheet.Name = "Daylight"
rows = [("Month", "Day", "Declination", "Hours")]
for month in range(1, 13):
    row = month + 1
    rows.append(
        (
            calendar.month_abbr[month],
            f"=DATE(2025;{month};15)-DATE(2024;12;31)",
            f"=-23.44*COS(2*PI()*(B{row}+10)/365)",
            f"=ROUND(24/PI()*ACOS(-TAN(RADIANS($G$1))*TAN(RADIANS(C{row})));1)",
        )
    )
sheet["F1"].String = "Latitude"
sheet["G1"].Value = LATITUDE
sheet["A1:D13"].FormulaArray = rows
sheet["A1:G1"].CharWeight = 150
doc.storeToURL(uno.systemPathToFileUrl(SHARED + "/daylight.ods"), ())

result = {month: hours for month, _, _, hours in sheet["A2:D13"].DataArray}
with open(SHARED + "/hours.json", "w") as file:
    json.dump(result, file)
