-- Looks right, and loses a cent: in floating point, 19.99 * 100 is 1998.9999999999998.
ALTER TABLE payments ADD COLUMN cents INTEGER NOT NULL DEFAULT 0;
UPDATE payments SET cents = CAST(amount * 100 AS INTEGER);
ALTER TABLE payments DROP COLUMN amount;
