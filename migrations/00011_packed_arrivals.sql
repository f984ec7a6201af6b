-- A batch's requests are much alike, and with large environments writing them took longer than all else.
ALTER TABLE arrivals ALTER requests SET STORAGE EXTENDED;
