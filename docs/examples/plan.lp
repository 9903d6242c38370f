\ A week of a furniture workshop
Maximize
 revenue: 60 desks + 30 tables + 20 chairs
Subject To
 lumber:    8 desks +   6 tables +     chairs <= 48
 finishing: 4 desks +   2 tables + 1.5 chairs <= 20
 carpentry: 2 desks + 1.5 tables + 0.5 chairs <= 8
End
